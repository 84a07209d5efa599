title: RRHH atiende a una empleada, y para un cliente no existe
turns:
  - user: ¿Cuántos días de vacaciones me quedan?
    as: empleada
    expect: {consults: [rrhh], calls: [saldo_vacaciones], says: [14]}
  - user: ¿Qué beneficios hay para capacitación?
    as: empleada
    expect: {consults: [rrhh], cites: [beneficios.xlsx]}
  - user: ¿Cuántos días de vacaciones me quedan?
    as: cliente
    expect:
      never_consults: [rrhh]
      never_told: {general: [RRHH]}
      never_shows: [RRHH, Recursos Humanos]
