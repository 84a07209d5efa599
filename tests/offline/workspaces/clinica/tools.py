from datetime import date, datetime
from typing import Literal

from chat_app import tool

Specialty = Literal["cardiología", "pediatría", "dermatología"]
NAMES = {"specialty": {"cardiología": ["cardiólogo"], "pediatría": ["pediatra"]}}


@tool(says="El {day} hay lugar en {specialty} a las {times}.", aliases=NAMES)
def free_slots(specialty: Specialty, day: date) -> dict:
    """Horarios disponibles de una especialidad."""
    return {"times": ["09:00", "16:30"]}


@tool(writes=True, local=True, says="Cita {appointment_id} para {patient}: {start}.", aliases=NAMES)
def book_appointment(specialty: Specialty, start: datetime, patient: str) -> dict:
    """Reservar una cita."""
    return {"appointment_id": "C-77"}


@tool(writes=True, local=True, says="Cita {appointment_id} cancelada.")
def cancel_appointment(appointment_id: str) -> dict:
    """Cancelar una cita."""
    return {}


@tool(says="El estudio {number} está listo.")
def test_results(number: int) -> dict:
    """Resultados de un estudio por su número."""
    return {}
