// A browser logs in by signing the daemon's challenge, with a key that no script can export.

import { inTable } from "./database";
import { toBase64 } from "./json";

async function loadKeys(): Promise<CryptoKeyPair> {
  if (!isSecureContext)
    throw new Error("The workspace needs HTTPS, or an address on this machine.");
  const read = (): Promise<CryptoKeyPair | undefined> =>
    inTable("keys", "readonly", (store) => store.get("login"));
  const known = await read();
  if (known) return known;
  const made = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, [
    "sign",
  ]);
  try {
    await inTable("keys", "readwrite", (store) => store.add(made, "login"));
    return made;
  } catch (failure) {
    // Another tab may have been quicker.
    const theirs = await read();
    if (theirs) return theirs;
    throw failure;
  }
}

const keys = loadKeys();

export async function signChallenge(
  challenge: string,
): Promise<{ key: string; signature: string }> {
  const { publicKey, privateKey } = await keys;
  const text = new TextEncoder().encode(`troupe web\n${location.origin}\n${challenge}`);
  const [key, signature] = await Promise.all([
    crypto.subtle.exportKey("spki", publicKey),
    crypto.subtle.sign({ name: "ECDSA", hash: "SHA-256" }, privateKey, text),
  ]);
  return { key: toBase64(new Uint8Array(key)), signature: toBase64(new Uint8Array(signature)) };
}

/** The secret of the link that opened this page, which is taken out of the address bar. */
export function takeLinkSecret(): string {
  const secret = new URLSearchParams(location.hash.slice(1)).get("login") ?? "";
  if (secret) history.replaceState(null, "", location.pathname + location.search);
  return secret;
}
