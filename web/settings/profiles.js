import { get } from "../api/client.js";
import { t } from "../text/language.js";
import { field, select } from "../ui/controls.js";

/** A choice among the service's sets of search models. @param {string} [chosen] By default, that of new bases. */
export async function profileField(chosen) {
  /** @type {Api.ProfileList} */
  const { profiles } = await get("profiles");
  return field(
    t("Search models"),
    select(
      "profile",
      profiles.map(({ name }) => [name]),
      chosen ?? profiles.find(({ is_default }) => is_default)?.name,
    ),
    t("“granite” reads Chinese, English and more. “english” is smaller and quicker."),
  );
}
