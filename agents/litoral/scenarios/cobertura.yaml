title: Una pregunta de cobertura pasa por siniestros y vuelve con su fuente
turns:
  - user: ¿Mi seguro cubre el granizo?
    expect:
      consults: [siniestros, coberturas]
      calls: [{tool: search_docs, by: coberturas}]
      cites: [poliza-auto.md]
      says: [Terceros Completo]
  - user: ¿La póliza de hogar cubre un incendio?
    expect: {consults: [siniestros, coberturas], cites: [poliza-hogar.pdf]}
