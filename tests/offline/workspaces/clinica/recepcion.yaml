name: Recepción
description: Recepción de la clínica.
tools: [free_slots, book_appointment, cancel_appointment, test_results]
knowledge: [clinica]
