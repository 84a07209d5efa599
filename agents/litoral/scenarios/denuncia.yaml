title: Una denuncia pide lo que falta y espera la confirmación
now: 2030-05-15 15:00
turns:
  - user: Quiero denunciar un choque
    expect: {consults: [siniestros], never_calls: [denunciar_siniestro], says: [fecha]}
  - user: Fue ayer. Una camioneta me golpeó de atrás en un semáforo.
    expect:
      status: waiting
      asks_approval: {tool: denunciar_siniestro, with: {seguro: auto, fecha: 2030-05-14}}
  - decide: approve
    expect:
      task_success: true
      says: [SIN-1003]
      data: {siniestros: {SIN-1003: {titular: cliente, estado: recibido}}}
