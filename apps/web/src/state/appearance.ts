import { mediaQuery, preference } from "./store";

export type Theme = "system" | "light" | "dark";

export const theme = preference<Theme>("theme", "system");
export const prefersDark = mediaQuery("(prefers-color-scheme: dark)");
export const isPhone = mediaQuery("(max-width: 760px)");

function applyTheme(): void {
  document.documentElement.dataset.theme = theme.get();
}

applyTheme();
theme.subscribe(applyTheme);

/** The content security policy admits only the `style` elements that have this. */
export const styleNonce =
  document.querySelector<HTMLMetaElement>('meta[name="style-nonce"]')?.content ?? "";
