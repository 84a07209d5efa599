"""A small MCP server with one tool. Its exchange rates are invented and never change."""

from decimal import Decimal
from typing import Annotated, Literal

from mcp.server.fastmcp import FastMCP
from pydantic import Field

PER_EURO = {"euros": Decimal(1), "dollars": Decimal("1.10"), "pounds": Decimal("0.85")}
Currency = Literal["euros", "dollars", "pounds"]

server = FastMCP("rates", log_level="WARNING")


@server.tool(structured_output=False)
def convert_currency(
    amount: Annotated[float, Field(description="The amount")],
    source: Annotated[Currency, Field(description="The currency that it is in")],
    target: Annotated[Currency, Field(description="The currency that you want")],
) -> str:
    """Convert an amount of money to another currency, at the company's planning exchange rate."""
    converted = Decimal(str(amount)) / PER_EURO[source] * PER_EURO[target]
    return f"{amount:,.2f} {source} is {converted:,.2f} {target}, at the company's invented planning rate."


if __name__ == "__main__":
    server.run()
