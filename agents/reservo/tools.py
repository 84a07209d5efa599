"""Herramientas de Reservo. El espacio es inventado: las reservas solo se anotan en ctx.data."""

from typing import Annotated, Any, Literal

from pydantic import Field

from chat_app import Context, tool

CENTIMOS_POR_HORA = {"Focus": 2500, "Studio": 4000, "Boardroom": 8000}
OTROS_NOMBRES = {
    "room": {"Studio": ["estudio"], "Boardroom": ["sala de juntas"]},
    "tier": {"basic": ["básica", "básico"], "pro": ["profesional"]},
}

Sala = Annotated[Literal["Focus", "Studio", "Boardroom"], Field(description="La sala")]
Tarifa = Annotated[Literal["basic", "pro"], Field(description="La tarifa")]
Horas = Annotated[int, Field(ge=1, le=12, description="El número de horas")]
Socio = Annotated[str, Field(min_length=1, description="El nombre del socio")]


@tool(
    title="Calcular un precio",
    says="{room} {tier}, {hours} h: {price_cents:cents} € ({price_cents} céntimos).",
    aliases=OTROS_NOMBRES,
    examples=[
        "¿Cuánto cuesta Focus por dos horas?",
        "¿Cuánto sale o cuánto vale una hora?",
        "Compara el precio de dos salas",
        "¿Cuál es más barata?",
        "Dame un presupuesto o una cotización",
    ],
)
def get_quote(room: Sala, tier: Tarifa, hours: Horas) -> dict[str, int]:
    """Calcular el precio de una sala, en céntimos de euro."""
    return {"price_cents": _precio(room, tier, hours)}


def _resumen(ctx: Context, room: str, tier: str, hours: int, member: str) -> str:
    euros, centimos = divmod(_precio(room, tier, hours), 100)
    return f"Reservar {room} {hours} h con tarifa {tier}, a nombre de {member}, por {euros},{centimos:02} €."


@tool(
    title="Reservar una sala",
    says="Reserva {booking_id} confirmada: {room}, {hours} h, para {member}, por {price_cents:cents} €.",
    aliases=OTROS_NOMBRES,
    after="get_quote",
    needs_approval=True,
    preview=_resumen,
    local=True,
    examples=[
        "Quiero reservar una sala",
        "Resérvame Focus para dos horas",
        "Necesito una sala para una reunión",
        "Apártame el Studio",
        "Quisiera alquilar Boardroom",
        "Haz una reserva a mi nombre",
    ],
)
def book_room(ctx: Context, room: Sala, tier: Tarifa, hours: Horas, member: Socio) -> dict[str, Any]:
    """Reservar una sala a nombre de un socio."""
    reservas = ctx.data["reservas"]
    # El precio se calcula de nuevo: nunca lo elige el modelo.
    reserva = {"booking_id": f"R-{101 + len(reservas)}", "price_cents": _precio(room, tier, hours)}
    reservas.append({**reserva, "room": room, "tier": tier, "hours": hours, "member": member})
    return reserva


def _precio(room: str, tier: str, hours: int) -> int:
    total = CENTIMOS_POR_HORA[room] * hours
    return total * 80 // 100 if tier == "pro" else total
