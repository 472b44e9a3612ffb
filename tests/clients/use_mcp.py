"""Uses Lorebase through the official `mcp` package, with and without the handshake of earlier revisions.

Arguments: a key for the base `manuals` alone, the program, its data folder and, if one runs, the service's address.
"""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

QUESTION = "How often should the filter be replaced?"
key, program, data, *urls = sys.argv[1:]


async def use(client):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def fault(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert result.is_error, result
        return result.content[0].text

    assert [tool.name for tool in (await client.list_tools()).tools] == ["search", "ask", "read", "list", "verify"]
    assert [base["name"] for base in (await call("list"))["bases"]] == ["manuals"]
    assert [document["id"] for document in (await call("list", base="manuals"))["documents"]] == ["pump.pdf"]
    [hit] = (await call("search", query=QUESTION, top_k=1))["results"]
    assert hit["page"] == 2
    assert hit["text"] in [chunk["text"] for chunk in (await call("read", document_id="pump.pdf"))["chunks"]]
    answer = await call("ask", question=QUESTION)
    assert "six months" in answer["answer"] and answer["citations"][0]["page"] == 2
    assert "no access to that base" in await fault("search", query=QUESTION, base="default")
    assert "query" in await fault("search")
    assert "conversation_id" in await fault("ask", question=QUESTION, conversation_id="one")
    try:
        await client.call_tool("delete", {})
    except MCPError as error:
        assert error.code == -32602
    else:
        raise AssertionError("an unknown tool was called")


async def main():
    # The package passes on few variables unasked, and the models are found by some.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LOREBASE_")}
    environment["LOREBASE_API_KEY"] = key
    stdio = StdioServerParameters(command=program, args=["mcp", "--data", data], env=environment)
    for mode in ["auto", "legacy"]:
        async with Client(stdio, mode=mode) as client:
            await use(client)
        for url in urls:
            async with (
                httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=600) as http,
                Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
            ):
                await use(client)


asyncio.run(main())
