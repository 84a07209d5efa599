title: Un solo chat para clientes y empleados
about: Quién responde cada pregunta, de dónde sale la respuesta y cuándo entra una persona.
tour: true
turns:
  - user: ¿Mi seguro cubre el granizo?
    note: La pregunta pasa de un especialista a otro y vuelve con su fuente. Pulse el [1] para leer el texto de la póliza.
    expect: {consults: [siniestros, coberturas], cites: [poliza-auto.md]}
  - user: Quiero denunciar un choque
    note: El asistente de siniestros no supone nada. Pide los datos que le faltan.
    expect: {consults: [siniestros]}
  - user: Fue ayer. Una camioneta me golpeó de atrás en un semáforo.
    note: Antes de registrar la denuncia, muestra lo que va a hacer y espera el visto bueno.
    expect: {status: waiting, asks_approval: denunciar_siniestro}
  - decide: approve
    note: El cliente confirma y recibe su número de siniestro. «Costo» es lo que la aseguradora pagaría por la IA en cada respuesta.
    expect: {says: [SIN-1003]}
  - user: ¿Cuántos días de vacaciones me quedan?
    as: empleada
    note: Ahora escribe una empleada. Para ella hay un especialista más, Recursos Humanos, que los clientes no ven.
    expect: {consults: [rrhh], says: [14]}
  - user: Quiero hablar con una persona
    as: cliente
    note: Cuando el cliente pide una persona, la conversación entera llega a un operador.
    expect: {status: handed_off}
  - operator: Hola, Martín. Soy Diego y ya leí su denuncia SIN-1003. ¿En qué puedo ayudarle?
    note: Diego, una persona del equipo, responde en el mismo chat. El cliente no tiene que repetir nada.
    expect: {hands_off: true}
  - hand_back: true
    note: Diego termina y devuelve la conversación al asistente, que se entera de lo que hablaron.
  - user: ¿Cómo va mi siniestro SIN-1003?
    note: Vuelve a responder el asistente, con el estado de la denuncia que se acaba de registrar.
    expect: {hands_off: false, calls: [estado_siniestro], says: [recibido]}
