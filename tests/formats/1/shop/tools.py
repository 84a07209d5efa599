from chat_app import Context, tool


@tool(says="Order {number} is {state}.")
def find_order(ctx: Context, number: int) -> dict:
    """Look an order up."""
    return {"state": ctx.data["orders"][str(number)]}


@tool(needs_approval=True, local=True, after="find_order")
def refund(ctx: Context, number: int) -> dict:
    """Refund an order."""
    ctx.data["orders"][str(number)] = "refunded"
    return {"refunded": True}
