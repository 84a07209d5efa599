"""What a presenter and an audience do in a tour."""

from chat_app.desk.access import OWNER


async def go_on(tour, moves=1):
    """The last move's turn. As the page does, it first looks at what has happened meanwhile."""
    for _ in range(moves):
        await tour.catch_up()
        tour.go_on()
        await tour.settle()
    return tour.last.turn


async def interrupt(tour, question):
    return await tour.desk.ask(tour.presenter, tour.play.thread.id, question)


async def use_card(tour, turn, approve):
    await tour.desk.decide(tour.presenter, turn.approvals[0].id, approve)
    await tour.catch_up()
    await tour.settle()


async def invoices(tour):
    data = await tour.desk.threads.read_data(OWNER, tour.play.thread.id)
    return {number: invoice["state"] for number, invoice in data["invoices"].items()}
