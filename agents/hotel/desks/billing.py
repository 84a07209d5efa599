"""Invoices and refunds."""

from typing import Annotated, Any

from pydantic import Field

from chat_app import Context, ToolError, tool
from desks.records import guest_of, own
from desks.wording import euros

InvoiceNumber = Annotated[int, Field(title="Invoice number", description="The invoice number")]


@tool(
    title="Look up an invoice",
    says="Invoice {number}, €{total_cents:cents} for {item}, is {state}.",
    examples=[
        "Is invoice 1043 paid?",
        "What is this bill for?",
        "How much was that invoice?",
        "Look up a receipt by its number.",
    ],
)
def find_invoice(ctx: Context, number: InvoiceNumber) -> dict[str, Any]:
    """Look an invoice, bill or receipt up by its number, to see its amount and whether it is paid."""
    invoice = own(ctx, "invoices", str(number), "invoice")
    return {key: invoice[key] for key in ("item", "total_cents", "state")}


@tool(
    title="List your invoices",
    says="You have €{owed_cents:cents} left to pay. You can settle at reception.",
    examples=[
        "What do I owe?",
        "Did my payment arrive?",
        "Show me my bill.",
        "What is my balance?",
        "Is anything still outstanding?",
        "What have I been charged so far?",
        "How much is left to pay, and can it go on my card?",
    ],
)
def list_invoices(ctx: Context) -> dict[str, Any]:
    """Show all the guest's invoices or bills, whether each payment arrived, and the balance they owe."""
    invoices = [
        {"number": int(number), **{key: invoice[key] for key in ("item", "total_cents", "state")}}
        for number, invoice in ctx.data["invoices"].items()
        if invoice["guest"] == guest_of(ctx)
    ]
    if invoices:
        ctx.show(
            table=[
                {
                    "Invoice": str(row["number"]),
                    "For": row["item"],
                    "Amount": euros(row["total_cents"]),
                    "State": row["state"],
                }
                for row in invoices
            ]
        )
    return {
        "invoices": invoices,
        "owed_cents": sum(row["total_cents"] for row in invoices if row["state"] == "unpaid"),
    }


def _refund_card(ctx: Context, number: int, reason: str) -> str:
    amount = euros(own(ctx, "invoices", str(number), "invoice")["total_cents"])
    return f"Refund {amount} on invoice {number} to {ctx.user.name}. Reason: {reason}"


def _refund_approver(ctx: Context, number: int, reason: str) -> str | bool:
    # Staff are not called for a refund that the tool is going to refuse.
    return "operator" if own(ctx, "invoices", str(number), "invoice")["state"] == "paid" else False


@tool(
    title="Refund an invoice",
    says="Invoice {number} is refunded: €{total_cents:cents} is on its way back to you.",
    after="find_invoice",
    needs_approval=_refund_approver,
    preview=_refund_card,
    local=True,
    examples=[
        "I was charged twice and want my money back.",
        "Please refund this invoice.",
        "You overcharged me, so reimburse me.",
        "I would like a refund.",
    ],
)
def refund_invoice(
    ctx: Context,
    number: InvoiceNumber,
    reason: Annotated[str, Field(title="Reason", description="The reason for the refund")],
) -> dict[str, Any]:
    """Refund a paid invoice in full, giving the guest their money back."""
    invoice = own(ctx, "invoices", str(number), "invoice")
    if invoice["state"] != "paid":
        raise ToolError(f"Invoice {number} is {invoice['state']}, so there is nothing to refund.", "not_paid")
    invoice.update(state="refunded", reason=reason)
    return {"total_cents": invoice["total_cents"]}
