// A double of an OpenAI-compatible chat server, which streams what the test tells it to.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export async function chatDouble() {
  const double = {
    /** For each streamed call in turn: `text`, a `tool` call, and whether it then `hangs`. */
    script: [],
    /** Resolves when the service has closed the last stream. */
    closed: null,
    /** Ends the last stream, if it hangs. */
    finish: null,
  };
  const server = createServer(async (request, response) => {
    if (request.method === "GET") return response.end(JSON.stringify({ data: [{ id: "double" }] }));
    if (!(await json(request)).stream)
      return response.end(JSON.stringify({ choices: [{ message: { content: "OK" } }] }));
    const { text = "", tool, hangs } = double.script.shift();
    const send = (delta, finish_reason) =>
      response.write(`data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`);
    double.closed = once(response, "close");
    for (const content of text.match(/.{1,12}/gs) ?? []) send({ content });
    if (tool) send({ tool_calls: [{ index: 0, id: "call-1", type: "function", function: tool }] });
    double.finish = () => {
      send({}, tool ? "tool_calls" : "stop");
      response.end("data: [DONE]\n\n");
    };
    if (!hangs) double.finish();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(double, { url: `http://127.0.0.1:${server.address().port}/v1` });
}
