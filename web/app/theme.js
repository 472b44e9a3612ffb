// Light or dark: the system's choice, until the user makes another.

const NAME = "lorebase.theme";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(NAME) ?? "";
}

export function switchTheme() {
  const [system, other] = matchMedia("(prefers-color-scheme: dark)").matches
    ? ["dark", "light"]
    : ["light", "dark"];
  if ((localStorage.getItem(NAME) ?? system) === system) localStorage.setItem(NAME, other);
  else localStorage.removeItem(NAME);
  applyTheme();
}
