// Draws a tab's frames on a canvas. It asks for the next when it has drawn the last.

import { asFailure, ask, delay, isTransient } from "../api/connection";
import type { FrameFacts } from "../api/panelTypes";

const usualCodecs = ["avc1.420028", "vp8"];

async function decodableCodecs(): Promise<string[]> {
  if (!("VideoDecoder" in window)) return [];
  const offers = await Promise.all(
    usualCodecs.map((codec) => VideoDecoder.isConfigSupported({ codec })),
  );
  return usualCodecs.filter((_, index) => offers[index]?.supported);
}

export class FramePlayer {
  /** The page's zoom, by which a point in the picture is divided. */
  scale = 1;
  readonly #canvas: HTMLCanvasElement;
  readonly #target: { project: string; tab: string; stream: string };
  readonly #stop = new AbortController();
  #decoder: VideoDecoder | undefined;
  #settle: ((frame: VideoFrame | undefined) => void) | undefined;
  #shown = 0;

  constructor(canvas: HTMLCanvasElement, project: string, tab: string) {
    this.#canvas = canvas;
    this.#target = { project, tab, stream: crypto.randomUUID() };
  }

  stop(): void {
    this.#stop.abort();
    this.#closeDecoder();
  }

  #closeDecoder(): void {
    if (this.#decoder?.state === "configured") this.#decoder.close();
  }

  async #fetch(
    after: number,
    codecs: string[],
    needsKey: boolean,
  ): Promise<[FrameFacts, Uint8Array<ArrayBuffer>]> {
    let data = new Uint8Array();
    const facts = await ask(
      "preview.frame",
      { ...this.#target, after, codecs, needsKey },
      { signal: this.#stop.signal, onBytes: (bytes) => (data = bytes) },
    );
    return [facts, data];
  }

  /** Undefined if the frame cannot be decoded. */
  #decode(
    { codec, isKey, number }: FrameFacts,
    data: Uint8Array<ArrayBuffer>,
  ): Promise<VideoFrame | ImageBitmap | undefined> {
    if (!codec) return createImageBitmap(new Blob([data]));
    if (isKey) {
      this.#closeDecoder();
      this.#decoder = new VideoDecoder({
        output: (frame) => this.#settle?.(frame),
        error: () => this.#settle?.(undefined),
      });
      this.#decoder.configure({
        codec,
        optimizeForLatency: true,
        hardwareAcceleration: "prefer-software",
      });
    }
    return new Promise<VideoFrame | undefined>((resolve) => {
      this.#settle = resolve;
      setTimeout(() => resolve(undefined), 2000);
      this.#decoder?.decode(
        new EncodedVideoChunk({ type: isKey ? "key" : "delta", timestamp: number, data }),
      );
    }).catch(() => undefined);
  }

  #draw(picture: VideoFrame | ImageBitmap, { number, scale = 1, codec }: FrameFacts): void {
    const [width, height] =
      picture instanceof ImageBitmap
        ? [picture.width, picture.height]
        : [picture.displayWidth, picture.displayHeight];
    if (number >= this.#shown) {
      if (this.#canvas.width !== width || this.#canvas.height !== height)
        Object.assign(this.#canvas, { width, height });
      this.#canvas.getContext("2d")?.drawImage(picture, 0, 0);
      if (codec) this.#canvas.dataset.codec = codec;
      [this.#shown, this.scale] = [number, scale];
    }
    picture.close();
  }

  /** Video is blurred where it has moved, so a picture that has come to rest is fetched as JPEG. */
  async #sharpen(): Promise<void> {
    const [facts, data] = await this.#fetch(0, [], false);
    this.#draw(await createImageBitmap(new Blob([data])), facts);
  }

  /** Ends when it is stopped, or the tab has closed. */
  async play(): Promise<void> {
    let codecs = await decodableCodecs();
    let [after, needsKey, failures] = [0, true, 0];
    let atRest: number | undefined;
    while (!this.#stop.signal.aborted) {
      try {
        const [facts, data] = await this.#fetch(after, codecs, needsKey);
        clearTimeout(atRest);
        const picture = await this.#decode(facts, data);
        needsKey = !picture || !facts.codec;
        if (!picture && ++failures >= 3) codecs = [];
        if (!picture) continue;
        this.#draw(picture, facts);
        after = facts.number;
        if (facts.codec)
          atRest = setTimeout(() => void this.#sharpen().catch(() => undefined), 300);
        // A page that nobody sees draws no frame, and so asks for none.
        await new Promise(requestAnimationFrame);
      } catch (thrown) {
        if (!isTransient(asFailure(thrown))) return;
        await delay(300);
      }
    }
  }
}
