import { call } from "../api/client.js";
import { profileField } from "../settings/profiles.js";
import { t } from "../text/language.js";
import { field, input } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { go, link } from "./routes.js";

export async function newBase() {
  const fields = [
    field(t("Name"), input("name", { required: true, maxlength: 64 }), t("Letters, digits, - and _.")),
    await profileField(),
  ];
  formDialog(t("New base"), t("Create"), fields, async (values) =>
    go(link((await call("POST", "bases", values)).name)),
  );
}
