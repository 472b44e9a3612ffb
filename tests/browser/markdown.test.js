// The drawing of answers and the reading of streams, in the browser that runs them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { visit } from "./browser.js";
import { startService } from "./service.js";

const page = await visit((await startService()).url);

/** The markup of what is drawn, without attributes other than classes and addresses. */
const drawn = (text, citations = [], unsupported = []) =>
  page.evaluate(
    async (answer) => {
      const { citedText } = await import("/web/chat/cited.js");
      const markup = citedText(...answer)
        .map((node) => node.outerHTML)
        .join("");
      return markup.replace(/ (title|aria-label|tabindex|target|rel)="[^"]*"/g, "");
    },
    [text, citations, unsupported],
  );

for (const [source, markup] of [
  ["a **b *c*** `*d*` ~~e~~", "<p>a <strong>b <em>c</em></strong> <code>*d*</code> <del>e</del></p>"],
  ["max_retries_now is 2*3*4, \\*not\\* 2 * 3", "<p>max_retries_now is 2*3*4, *not* 2 * 3</p>"],
  ["**注意：**先断电\r\n再拆开\r\n\r\n---", "<p><strong>注意：</strong>先断电<br>再拆开</p><hr>"],
  [
    "## Steps\n3. a\n   - b\n\n4. c",
    '<h3>Steps</h3><ol start="3"><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ol>',
  ],
  ["> a\n```js\n# <b>", "<blockquote><p>a</p></blockquote><pre><code># &lt;b&gt;\n</code></pre>"],
  [
    "|a|b|\n|-|:-:|\n||x\\|y|",
    '<div class="scrolls"><table><thead><tr><th>a</th><th>b</th></tr></thead><tbody><tr><td></td><td>x|y</td></tr></tbody></table></div>',
  ],
  [
    "SKU: A*1* | At: 9:30\nSKU: B | At: 10\na | b: c",
    '<div class="scrolls"><table><thead><tr><th>SKU</th><th>At</th></tr></thead><tbody><tr><td>A*1*</td><td>9:30</td></tr><tr><td>B</td><td>10</td></tr></tbody></table></div><p>a | b: c</p>',
  ],
  [
    "![a](https://example.com/a.png) [b](data:text/html,x) [c](/api)",
    '<p><a href="https://example.com/a.png">a</a> b c</p>',
  ],
]) {
  test(`Markdown: ${JSON.stringify(source)}`, async () => assert.equal(await drawn(source), markup));
}

test("each mark gets its own citation, and a doubt covers its sentence across styles", async () => {
  const citations = [true, false].map((verified) => ({ n: 1, verified, quote: "" }));
  assert.equal(
    await drawn("True [1]. **Not** so [1].", citations, ["**Not** so."]),
    '<p>True<button class="mark">1</button>. <strong><span class="unsupported">Not</span></strong>' +
      '<span class="unsupported"> so</span><button class="mark unverified">1</button><span class="unsupported">.</span></p>',
  );
});

test("brackets in code are no marks", async () => {
  assert.equal(
    await drawn("Read sys.argv[1] or `f( [1] )` [1].", [{ n: 1, verified: true, quote: "" }]),
    '<p>Read sys.argv[1] or <code>f( [1] )</code><button class="mark">1</button>.</p>',
  );
});

test("no text loses a word or breaks the drawing, however it is cut or nested", async () => {
  const lost = await page.evaluate(async () => {
    const { citedText } = await import("/web/chat/cited.js");
    const pieces = [
      "\n",
      "\n",
      " ",
      "  ",
      "- ",
      "1. ",
      "> ",
      "# ",
      "*",
      "**",
      "_",
      "`",
      "|",
      "\n|-|-|\n",
      "[1]",
      "[",
      "\\",
      "词",
      "词",
    ];
    let seed = 7;
    const piece = () => pieces[(seed = (seed * 48271) % 2147483647) % pieces.length];
    const texts = Array.from({ length: 2000 }, () => Array.from({ length: 30 }, piece).join(""));
    const words = (text) => text.split("词").length;
    const shown = (text) =>
      citedText(text, [], [])
        .map((node) => node.textContent)
        .join("");
    return [...texts, ...pieces.map((one) => `${one.repeat(5000)}词`)].filter(
      (text) => !text.includes("```") && words(shown(text)) !== words(text),
    );
  });
  assert.deepEqual(lost, []);
});

test("a stream gives the same events wherever its bytes are split", async () => {
  const readings = await page.evaluate(async () => {
    const { events } = await import("/web/api/events.js");
    const bytes = new TextEncoder().encode(
      'event: text\ndata: {"text":"滤芯\\n"}\n\n:\n\nevent: answer\r\ndata: 1\r\n\r\n',
    );
    const all = new Set();
    for (const at of bytes.keys()) {
      const start = (stream) => [bytes.slice(0, at), bytes.slice(at)].forEach((part) => stream.enqueue(part));
      const body = new ReadableStream({ start, pull: (stream) => stream.close() });
      all.add(JSON.stringify(await Array.fromAsync(events(new Response(body)))));
    }
    return [...all].map((reading) => JSON.parse(reading));
  });
  assert.deepEqual(readings, [
    [
      { name: "text", data: { text: "滤芯\n" } },
      { name: "answer", data: 1 },
    ],
  ]);
});
