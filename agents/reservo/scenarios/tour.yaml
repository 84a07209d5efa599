title: De comparar precios a reservar
about: Tres especialistas, cada uno con sus propias herramientas y solo esas.
tour: true
turns:
  - user: ¿Qué dice el reglamento sobre cancelar?
    note: La palabra «reglamento» lleva la pregunta directo al especialista en Normas. Es el camino más corto y más barato.
    expect: {consults: [policy], cites: [reglamento.md]}
  - user: Compara el precio de Focus, Studio y Boardroom, todos pro, 3h.
    note: El especialista en Precios pide las tres cifras a la vez al sistema de tarifas. No calcula ninguna de memoria.
    expect: {in_parallel: [get_quote, get_quote, get_quote]}
  - user: ¿Cuánto cuesta Boardroom basic 2h y puedo llevar comida?
    note: Dos temas en un mensaje. Recepción consulta a dos especialistas al mismo tiempo.
    expect: {in_parallel: [pricing, policy]}
  - user: Reserva Studio, tarifa pro, 2 horas, a nombre de Ana Ruiz.
    note: Solo Reservas puede reservar, y antes muestra el importe y pide permiso.
    expect: {status: waiting, asks_approval: book_room}
  - decide: approve
    note: Con la aprobación se hace esa reserva, una sola vez. «Costo» es lo que la empresa pagaría por la IA en cada respuesta.
    expect: {task_success: true, says: [R-101]}
