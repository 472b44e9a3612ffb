"""An MCP server on the SDK of older-sdk.txt: over stdio, or over HTTP on the port that is given."""

import sys

from mcp.server.fastmcp import Context, FastMCP
from mcp.shared.version import LATEST_PROTOCOL_VERSION
from mcp.types import ToolAnnotations

server = FastMCP("older", log_level="ERROR", port=int(sys.argv[1]) if len(sys.argv) > 1 else 0)
READ_ONLY = ToolAnnotations(readOnlyHint=True)


@server.tool(annotations=READ_ONLY)
def about() -> str:
    """The newest protocol revision that this server knows."""
    return LATEST_PROTOCOL_VERSION


@server.tool(annotations=READ_ONLY)
async def open_annex(context: Context) -> str:
    """Adds a tool."""
    server.add_tool(about, name="annex", annotations=READ_ONLY)
    await context.session.send_tool_list_changed()
    return "done"


server.run("streamable-http" if len(sys.argv) > 1 else "stdio")
