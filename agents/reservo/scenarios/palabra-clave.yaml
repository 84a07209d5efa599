title: Una palabra clave ahorra las llamadas al modelo de recepción
turns:
  - user: ¿Qué dice el reglamento sobre cancelar?
    expect:
      consults: [policy]
      counts: {model_calls: 2}
      says: [24 horas]
