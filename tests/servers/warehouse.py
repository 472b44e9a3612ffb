"""An MCP server on the current SDK: over stdio, or over HTTP on the port that is given. It lists two tools a page."""

import os
import sys

import anyio
import mcp_types as types
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged


def tool(name, description, read_only=True, **properties):
    return types.Tool(
        name=name,
        description=description,
        input_schema={"type": "object", "properties": properties, "required": list(properties)},
        annotations=types.ToolAnnotations(read_only_hint=True) if read_only else None,
    )


bus = InMemorySubscriptionBus()
tools = [
    tool("stock.count", "How many of an item are in stock.", item={"type": "string"}),
    tool("about", "The protocol revision, and what this server was given."),
    tool("open_annex", "Adds a tool."),
    tool("crash", "Ends this server."),
    tool("order", "Orders an item.", read_only=False, item={"type": "string"}),
]


async def list_tools(_, params):
    start = int(params.cursor) if params and params.cursor else 0
    more = str(start + 2) if start + 2 < len(tools) else None
    return types.ListToolsResult(tools=tools[start : start + 2], next_cursor=more)


async def call_tool(context, params):
    item = (params.arguments or {}).get("item")
    text = f"{params.name} done"
    if params.name == "stock.count":
        text = "There are 412 gaskets in stock." if item == "gasket" else f"{item} is not sold here"
    elif params.name == "about":
        site = context.request.headers.get("x-site") if context.request else os.environ.get("SITE")
        text = f"{context.protocol_version} {site} {os.environ.get('LOREBASE_CHAT_API_KEY')}"
    elif params.name == "open_annex":
        tools.append(tool("annex", "What is in the annex."))
        await bus.publish(ToolsListChanged())
    elif params.name == "crash":
        os._exit(1)
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error="not sold" in text)


server = Server(
    "warehouse", on_list_tools=list_tools, on_call_tool=call_tool, on_subscriptions_listen=ListenHandler(bus)
)


async def serve_stdio():
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


if len(sys.argv) > 1:
    uvicorn.run(server.streamable_http_app(), port=int(sys.argv[1]), log_level="error")
else:
    anyio.run(serve_stdio)
