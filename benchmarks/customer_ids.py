"""How well `check` guesses which parameters say whose data a call reaches, on published descriptions.

Run: uv run python -m benchmarks.customer_ids FOLDER

The folder holds petstore.yaml, stripe.json, intercom.yaml and github.json, from their publishers. Each
distinct name of a parameter or top-level field that takes free text or a whole number counts once. The guess
was tuned on the first three, apart from one wrong warning that GitHub's showed.
"""

import sys
from pathlib import Path

from chat_app.workspace.openapi.binding import places_in
from chat_app.workspace.openapi.customer_ids import looks_like_a_customer
from chat_app.workspace.openapi.description import Description
from chat_app.workspace.openapi.schemas import alternatives

# Model-labelled: the names whose value picks out a customer, or a user's account. Staff are not customers.
LABELLED = {
    "petstore.yaml": "username",
    "stripe.json": "account cardholder client_reference_id customer customer_email email on_behalf_of person",
    "intercom.yaml": "company_id contact_id contacts/{id} email external_id intercom_user_id "
    "references_contact_id user_id",
    "github.json": "account_id actor actor_id actor_identifier actor_name assignee assignees author "
    "author_id collaborating_users committer creator creator_id invitee_id maintainers managers mentioned "
    "new_owner owner repo_owner repository_owners reviewers selected_usernames target_user template_owner "
    "user user_id username users",
}


def guesses(file: Path) -> dict[str, bool]:
    description, found = Description(file), dict[str, bool]()
    for operation in filter(None, (description.operation(each.name) for each in description.summaries())):
        for place in places_in(operation):
            options = (option.get("items", option) for option in alternatives(place.schema))
            is_free = any(
                each.get("type") in ("string", "integer") and "enum" not in each for each in options
            )
            if is_free and "." not in (name := place.name):
                if name == "id" and place.parameter.location == "path":
                    name = operation.path.partition("/{id}")[0].rpartition("/")[2] + "/{id}"
                found[name] = found.get(name, False) or looks_like_a_customer(place, operation.path)
    return found


def main(folder: Path) -> None:
    for name, labelled in LABELLED.items():
        found, meant = guesses(folder / name), set(labelled.split())
        warned = {key for key, warns in found.items() if warns}
        print(f"{name}: warns of {len(warned & meant)} of {len(meant)}, ", end="")
        print(f"and wrongly of {len(warned - meant)} of {len(found.keys() - meant)}.")
        print(f"  Missed: {', '.join(sorted(meant - warned))}\n  Wrong: {', '.join(sorted(warned - meant))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
