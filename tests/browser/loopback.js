// Small servers beside the service.

import { once } from "node:events";
import { createServer, request as forward } from "node:http";

/** Where a page may send requests. */
export const origins = new Set();

/** Its address. It keeps no test from ending. */
export async function serve(handle) {
  const server = createServer(handle).on("connection", (socket) => socket.unref());
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  origins.add(origin);
  return origin;
}

/** An address at which a server listened a moment ago. */
export async function deadAddress() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}

/** A reverse proxy that serves `target` under `prefix`, which it strips. `strays` are requests for anything else. */
export async function prefixProxy(prefix) {
  const proxy = { target: "", strays: [] };
  const origin = await serve((request, response) => {
    const { url, method, headers } = request;
    if (!url.startsWith(`${prefix}/`)) {
      // A browser asks for this on any page that names no icon.
      if (url !== "/favicon.ico") proxy.strays.push(url);
      return response.writeHead(404).end();
    }
    const onward = forward(
      proxy.target + url.slice(prefix.length),
      { method, headers, agent: false },
      (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });
  return Object.assign(proxy, { url: origin + prefix });
}
