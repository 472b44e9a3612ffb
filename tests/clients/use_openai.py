"""Uses Lorebase through the official `openai` package. Arguments: the service's address and its key."""

import math
import sys
from pathlib import Path

import openai
from openai.types.chat import ChatCompletion

QUESTION = "How often should the filter be replaced?"
client = openai.OpenAI(base_url=f"{sys.argv[1]}/v1", api_key=sys.argv[2], max_retries=0)
stores = client.vector_stores


def fails(error, call, *arguments, **fields):
    try:
        call(*arguments, **fields)
    except error as raised:
        return raised
    raise AssertionError(f"no {error.__name__}")


def conforms(reply):
    """The package builds its objects without checking them against its own types."""
    type(reply).model_validate(reply.to_dict())
    return reply


def fill_a_store():
    store = conforms(stores.create(name="Pump manuals", metadata={"team": "field"}, extra_body={"profile": "english"}))
    assert (store.id, store.name, store.metadata) == ("Pump-manuals", "Pump manuals", {"team": "field"})
    manual = stores.files.upload_and_poll(
        vector_store_id=store.id, file=Path("samples/pump-manual.pdf"), attributes={"year": 2026}
    )
    assert conforms(manual).status == "completed"
    more = [Path("samples/onboarding.md"), ("blank.txt", b"")]
    batch = conforms(stores.file_batches.upload_and_poll(vector_store_id=store.id, files=more))
    assert (batch.status, batch.file_counts.completed, batch.file_counts.failed) == ("completed", 1, 1)
    [blank] = stores.file_batches.list_files(batch.id, vector_store_id=store.id, filter="failed")
    assert conforms(blank).last_error.code == "invalid_file"
    assert stores.retrieve(store.id).usage_bytes == sum(conforms(file).bytes for file in client.files.list(limit=1))
    assert len({file.id for file in stores.files.list(store.id, limit=1)}) == 3
    assert client.files.content(manual.id).content == Path("samples/pump-manual.pdf").read_bytes()
    assert any("six months" in part.text for part in stores.files.content(manual.id, vector_store_id=store.id))
    return store.id, manual.id


def search(store, manual):
    best = conforms(stores.search(store, query=QUESTION).data[0])
    assert (best.file_id, best.filename, best.page) == (manual, "pump-manual.pdf", 2)
    assert "six months" in best.content[0].text
    stores.files.update(manual, vector_store_id=store, attributes={"year": 2020})
    for year, expected in [(2026, []), (2020, [manual])]:
        filters = {"type": "gte", "key": "year", "value": year}
        found = stores.search(store, query=["paid", "leave"], filters=filters, max_num_results=1)
        assert [hit.file_id for hit in found] == expected


def chat(store):
    assert [conforms(model).id for model in client.models.list()] == [store, "default"]
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": QUESTION}]
    reply = client.chat.completions.create(model=store, messages=messages)
    ChatCompletion.model_validate(reply.to_dict())
    text = reply.choices[0].message.content
    assert "six months" in text and text.endswith("p. 2") and reply.citations[0]["page"] == 2
    chunks = [conforms(chunk) for chunk in client.chat.completions.create(model=store, messages=messages, stream=True)]
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text
    assert chunks[-1].sources == reply.sources
    missing = fails(openai.NotFoundError, client.chat.completions.create, model="gpt-4o", messages=messages)
    assert missing.code == "base_not_found"


def embed_and_rerank(store):
    texts = ["A cat sleeps.", "A kitten is napping.", "Interest rates rose."]
    reply = conforms(client.embeddings.create(model=store, input=texts))
    cat, kitten, rates = (item.embedding for item in reply.data)
    assert math.isclose(math.hypot(*cat), 1, abs_tol=1e-4) and math.dist(cat, kitten) < math.dist(cat, rates)
    assert reply.usage.prompt_tokens >= 10
    plain = client.embeddings.create(model=store, input=texts[0], encoding_format="float")
    assert math.dist(plain.data[0].embedding, cat) < 1e-5
    fails(openai.BadRequestError, client.embeddings.create, model=store, input="a", dimensions=7)
    request = {"model": store, "query": "What did rates do?", "documents": texts, "top_n": 1, "return_documents": True}
    [best] = client.post("/rerank", body=request, cast_to=object)["results"]
    assert (best["index"], best["document"]) == (2, {"text": texts[2]}) and 0 < best["relevance_score"] < 1


def clean_up(store):
    twin = stores.create(name="Pump manuals")
    assert [each.id for each in stores.list(limit=1)] == [twin.id, store, "default"]
    for file in stores.files.list(store, limit=1):
        assert conforms(client.files.delete(file.id)).deleted
    assert stores.retrieve(store).file_counts.total == 0
    assert conforms(stores.delete(store)).deleted
    fails(openai.NotFoundError, stores.retrieve, store)
    fails(openai.AuthenticationError, client.with_options(api_key="wrong").models.list)


store, manual = fill_a_store()
search(store, manual)
chat(store)
embed_and_rerank(store)
clean_up(store)
