from chat_app import Context, ToolError, tool


@tool(says="Order {number} is {state}. Its total is {total_cents:cents}.")
def find_order(ctx: Context, number: int) -> dict[str, object]:
    """Look an order up by its number.

    Args:
        number: The order number, such as 1001.
    """
    order = ctx.data["orders"].get(str(number))  # Seeded from data/orders.json.
    if order is None:
        raise ToolError(f"There is no order {number}.", code="not_found")
    return {"number": number, **order}
