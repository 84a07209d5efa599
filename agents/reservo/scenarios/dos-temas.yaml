title: Un mensaje con dos temas consulta a dos especialistas a la vez
turns:
  - user: ¿Cuánto cuesta Boardroom basic 2h y puedo llevar comida?
    expect:
      in_parallel: [pricing, policy]
      says: [16000, comida fría]
      cites: [reglamento.md]
