"""Herramientas de Seguros del Litoral. La empresa es inventada: solo usan los archivos de data/."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Field

from chat_app import Context, ToolError, tool

SEGUROS = {
    "seguro": {
        "auto": ["choque", "chocaron", "choqué", "coche", "vehículo", "camioneta", "parabrisas"],
        "hogar": ["casa", "vivienda", "departamento", "cocina", "caño", "techo"],
    }
}


def _resumen(ctx: Context, seguro: str, fecha: date, relato: str) -> str:
    return f"Denunciar un siniestro de {seguro} del {fecha:%d/%m/%Y}, a nombre de {ctx.user.name}: «{relato}»"


@tool(
    title="Denunciar un siniestro",
    says="Su denuncia quedó registrada con el número {numero}. Un liquidador le escribirá en {plazo}.",
    aliases=SEGUROS,
    needs_approval=True,
    preview=_resumen,
    local=True,
    examples=[
        "Quiero denunciar un choque",
        "Me chocaron el auto",
        "Tuve un accidente",
        "Choqué contra un poste",
        "Me robaron el coche",
        "Entraron a robar en mi casa",
        "Se rompió un caño y se inundó la cocina",
        "Me rompieron el parabrisas",
        "Necesito reportar o declarar un siniestro",
        "Vengo a hacer una denuncia",
        "Me entró agua por el techo",
        "El granizo me abolló el auto",
    ],
)
def denunciar_siniestro(
    ctx: Context,
    seguro: Annotated[Literal["auto", "hogar"], Field(title="Seguro", description="El seguro afectado")],
    fecha: Annotated[date, Field(title="Fecha", description="La fecha en que ocurrió")],
    relato: Annotated[str, Field(title="Qué pasó", description="Una breve descripción de lo que pasó")],
) -> dict[str, Any]:
    """Denunciar un choque, un accidente, un robo, un incendio, una inundación u otro daño."""
    if fecha > ctx.now.date():
        raise ToolError("La fecha del siniestro no puede ser futura. ¿Qué día ocurrió?", code="invalid_fecha")
    siniestros = ctx.data["siniestros"]
    numero = f"SIN-{1001 + len(siniestros)}"
    siniestros[numero] = {
        "titular": ctx.user.id,
        "seguro": seguro,
        "fecha": fecha.isoformat(),
        "relato": relato,
        "estado": "recibido",
        "proximo_paso": "Falta asignarle un liquidador.",
    }
    return {"numero": numero, "plazo": "dos días hábiles"}


@tool(
    title="Consultar un siniestro",
    says="El siniestro {numero}, de {seguro}, está {estado}. {proximo_paso}",
    examples=[
        "¿Cómo va mi siniestro SIN-1001?",
        "¿En qué estado está el SIN-1002?",
        "¿Ya aprobaron el siniestro con este número?",
    ],
)
def estado_siniestro(
    ctx: Context,
    numero: Annotated[
        str,
        Field(
            pattern=r"^SIN-\d{4}$",
            title="Número",
            description="El número del siniestro",
            examples=["SIN-1001"],
        ),
    ],
) -> dict[str, Any]:
    """Consultar el estado de un siniestro por su número."""
    siniestro = ctx.data["siniestros"].get(numero)
    # Uno ajeno recibe la misma respuesta que uno inexistente, para no revelar que existe.
    if siniestro is None or siniestro["titular"] != ctx.user.id:
        raise ToolError(f"No hay ningún siniestro {numero} a su nombre.", code="not_found")
    return {campo: siniestro[campo] for campo in ("seguro", "relato", "estado", "proximo_paso")}


@tool(
    title="Ver sus siniestros",
    says="{resumen}",
    examples=[
        "¿Cómo va mi trámite?",
        "¿Hay novedades de mi denuncia?",
        "¿Qué siniestros tengo abiertos?",
        "Quiero saber el estado de mi reclamo",
        "¿Cómo sigue mi caso?",
    ],
)
def mis_siniestros(ctx: Context) -> dict[str, Any]:
    """Ver el estado y las novedades de todos mis trámites y denuncias."""
    propios = [
        f"El siniestro {numero}, de {siniestro['seguro']}, está {siniestro['estado']}."
        for numero, siniestro in ctx.data["siniestros"].items()
        if siniestro["titular"] == ctx.user.id
    ]
    return {"resumen": " ".join(propios) or "No hay siniestros a su nombre."}


@tool(
    title="Consultar el saldo de vacaciones",
    says="Le quedan {disponibles} días de vacaciones: ya tomó {tomados} de los {anuales} de este año.",
    examples=[
        "¿Cuántos días de vacaciones me quedan?",
        "¿Cuál es mi saldo de vacaciones?",
        "¿Tengo días libres disponibles?",
        "¿Cuántos días ya me tomé?",
    ],
)
def saldo_vacaciones(ctx: Context) -> dict[str, Any]:
    """Cuántos días de vacaciones le quedan disponibles a quien pregunta."""
    saldo = ctx.data["vacaciones"].get(ctx.user.id)
    if saldo is None:
        raise ToolError("No encuentro su legajo. Avise a Recursos Humanos.", code="not_found")
    return {**saldo, "disponibles": saldo["anuales"] - saldo["tomados"]}
