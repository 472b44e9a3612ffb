// What the one who asked thinks of an answer.

import { call, path } from "../api/client.js";
import { t } from "../text/language.js";
import { field, form, iconButton, input } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";

/** Two buttons, and the place where a comment is asked for. @param {string} api @param {Answer} answer */
export function voteControls(api, answer) {
  if (!answer.asked_id) return { buttons: [], comment: null };
  const route = api + path`/asked/${answer.asked_id}/feedback`;
  const comment = h("div", { class: "comment" });
  const choices = /** @type {const} */ ([
    ["up", "Good answer"],
    ["down", "Bad answer"],
  ]);
  const buttons = choices.map(([vote, words]) => iconButton(vote, t(words), () => toggle(vote)));
  const paint = () =>
    buttons.forEach((one, at) => (one.ariaPressed = String(answer.vote === choices[at][0])));

  /** @param {Api.Vote} pressed */
  async function toggle(pressed) {
    const vote = answer.vote === pressed ? null : pressed;
    await call("PUT", route, { vote });
    answer.vote = vote;
    paint();
    fill(comment, vote && commentForm(vote)).scrollIntoView({ block: "nearest" });
  }

  /** @param {Api.Vote} vote */
  const commentForm = (vote) =>
    form(
      t("Send comment"),
      async (values) => {
        await call("PUT", route, { vote, comment: values.comment });
        fill(comment, h("p", { class: "hint" }, t("Thank you. The administrators will see this.")));
        buttons[vote === "up" ? 0 : 1].focus();
      },
      [
        field(
          t(vote === "up" ? "Anything to add?" : "What was wrong?"),
          input("comment", { required: true }),
        ),
      ],
    );

  paint();
  return { buttons, comment };
}
