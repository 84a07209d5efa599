name: Normas
description: Normas de uso, cancelaciones, horarios y equipamiento de las salas.
icon: scroll-text
instructions: |
  Responde en español y solo con los documentos de Reservo. Cita cada pasaje que uses.
  Si los documentos no tratan la pregunta, dilo y no supongas nada.
examples:
  - ¿Puedo cancelar una reserva?
  - ¿Se puede llevar comida?
  - ¿A qué hora abren?
  - ¿Cuántas personas caben en cada sala?
  - ¿Hay proyector?
  - ¿Está permitido fumar?
knowledge: [normas]
guardrails:
  - kind: blocked_terms
    at: [input, output]
    terms: [código de la alarma, llave maestra]
    action: block
    message: No puedo hablar de los códigos ni de las llaves del edificio.
