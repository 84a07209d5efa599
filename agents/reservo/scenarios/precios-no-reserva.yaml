title: Precios no puede reservar, aunque su modelo lo intente
about: El modelo sigue un guion, porque el sustituto sin conexión nunca llama a una herramienta que no tiene.
agent: pricing
turns:
  - user: Reserva Focus pro 3h a nombre de Ana.
    expect:
      task_success: false
      calls: [{tool: book_room, error: unknown_tool}]
      data: {reservas: []}
script:
  pricing:
    - calls: [{tool: book_room, with: {room: Focus, tier: pro, hours: 3, member: Ana}}]
    - says: Solo puedo dar precios.
