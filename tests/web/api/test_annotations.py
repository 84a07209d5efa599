import openai

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from tests.support.model_server import MODEL, calls
from tests.support.serving import serving
from tests.support.workspaces import write_workspace


async def test_a_source_with_a_public_page_is_a_url_citation_streamed_or_not(model, tmp_path):
    files = {"knowledge/rules/pets.md": "# Rules\n\n## Dogs\n\nDogs are welcome."}
    settings = {"model": MODEL, "links": {"rules": "https://help.example/{name}"}}
    folder = write_workspace(tmp_path / "inn", {"front": {"knowledge": ["rules"]}}, files=files, **settings)
    question = {"model": "inn", "messages": [{"role": "user", "content": "Dogs?"}]}
    model.script(*[calls("search_docs", query="dogs"), "Yes [1]."] * 2)
    async with Desk.open(Config(), Mode(local=True)) as desk, serving(desk) as address:
        await desk.add_workspace(folder)
        async with openai.AsyncOpenAI(base_url=f"{address}/v1", api_key="unused") as client:
            message = (await client.chat.completions.create(**question)).choices[0].message
            stream = await client.chat.completions.create(**question, stream=True)
            deltas = [chunk.choices[0].delta.to_dict() async for chunk in stream]

    cited = {"start_index": 4, "end_index": 7, "url": "https://help.example/pets", "title": "Rules › Dogs"}
    expected = [{"type": "url_citation", "url_citation": cited}]
    assert (message.content, message.to_dict()["annotations"]) == ("Yes [1].", expected)
    assert [delta["annotations"] for delta in deltas if "annotations" in delta] == [expected]
