import type { Turn } from "../api/chatTypes";

/**
 * The column of each turn in the drawing of the tree, by its number. A first child continues its
 * parent's column, and any other takes the first that is free from the parent down.
 */
export function assignLanes(turns: readonly Turn[]): number[] {
  const lanes = [0];
  /** The last turn that each column is needed for. */
  const usedUntil = [0];
  const firstChild = new Map<number, number>();
  for (const { turn, parent } of turns) if (!firstChild.has(parent)) firstChild.set(parent, turn);
  usedUntil[0] = firstChild.get(0) ?? 0;
  for (const { turn, parent } of turns) {
    const free = usedUntil.findIndex((last) => last < parent);
    const lane =
      firstChild.get(parent) === turn ? (lanes[parent] ?? 0) : free >= 0 ? free : usedUntil.length;
    lanes[turn] = lane;
    usedUntil[lane] = firstChild.get(turn) ?? turn;
  }
  return lanes;
}
