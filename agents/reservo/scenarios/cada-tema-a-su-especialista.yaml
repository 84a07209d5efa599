title: Una reserva, un precio y una norma llegan cada uno a su especialista
turns:
  - user: ¿Cuánto cuesta Studio basic 2h?
    expect: {consults: [pricing], never_consults: [booking, policy], says: [8000]}
  - user: ¿Cuál es la política de cancelación?
    expect: {consults: [policy], never_consults: [booking, pricing], cites: [reglamento.md]}
  - user: Reserva Focus, tarifa pro, 3 horas, a nombre de Ana Ruiz.
    expect:
      status: waiting
      consults: [booking]
      never_consults: [pricing, policy]
      calls: [get_quote]
      asks_approval: {tool: book_room, with: {room: Focus, tier: pro, hours: 3, member: Ana Ruiz}}
  - decide: approve
    expect:
      task_success: true
      data: {reservas: [{room: Focus, member: Ana Ruiz, price_cents: 6000}]}
