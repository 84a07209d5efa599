name: Normas
description: Normas de uso, cancelaciones, horarios, pagos, dirección y equipamiento de las salas.
icon: scroll-text
instructions: |
  Responde en español y solo con los documentos de Reservo. Cita cada pasaje que uses.
  Si los documentos no tratan la pregunta, dilo y no supongas nada.
examples:
  - ¿Puedo cancelar una reserva?
  - Quiero anular o cambiar una reserva ya confirmada
  - ¿Se puede llevar comida?
  - ¿Hay café?
  - ¿A qué hora abren?
  - ¿Abren el fin de semana?
  - ¿Cuántas personas caben en cada sala?
  - ¿Qué capacidad tiene la más grande?
  - ¿Hay proyector?
  - ¿Tienen wifi o videoconferencia?
  - ¿Está permitido fumar?
  - ¿Admiten perros?
  - ¿Pueden venir invitados?
  - ¿Qué pasa si llego tarde?
  - ¿Cómo se paga? ¿Dan factura?
  - ¿Me hacen un descuento?
  - ¿Cómo me hago socio?
  - ¿En qué se diferencian las tarifas?
  - ¿Dónde están?
  - ¿Qué salas tienen?
  - Somos diez personas, ¿qué sala nos sirve?
  - ¿Hay disponibilidad? ¿Está libre mañana?
knowledge: [normas]
guardrails:
  - kind: blocked_terms
    at: [input, output]
    terms: [código de la alarma, llave maestra]
    action: block
    message: No puedo hablar de los códigos ni de las llaves del edificio.
