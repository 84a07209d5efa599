"""The reviewer's pages: conversations, the queue of what went wrong, its fixes, and the overview."""

from fastapi import APIRouter

from chat_app.web.links import Link
from chat_app.web.pages.review import conversations, fix, overview, queue

router = APIRouter()
# `conversations` is last, since `/review/{thread}` matches the other pages' addresses too.
for _module in (overview, queue, fix, conversations):
    router.include_router(_module.router)

links = [Link("review.title", "/review", for_reviewers=True)]
