// The gateways side by side, as SVG.

import { gateways } from "./gateways.mjs";
import { median, number } from "./report.mjs";

const barWidth = 190;

function panel(left, title, contenders, field) {
  const names = Object.keys(gateways);
  const values = names.map((name) => median(contenders[`${name}, HTTP`], field));
  const bars = names.map((name, row) => {
    const width = Math.round((barWidth * values[row]) / Math.max(...values));
    const y = 44 + 28 * row;
    return `<text x="${left + 92}" y="${y + 14}" text-anchor="end">${name}</text>
<rect x="${left + 100}" y="${y}" width="${width}" height="20" fill="${row === 0 ? "#1f6feb" : "#8c959f"}"/>
<text x="${left + 106 + width}" y="${y + 14}">${number(values[row])}</text>`;
  });
  return [`<text x="${left}" y="26" font-weight="bold">${title}</text>`, ...bars].join("\n");
}

export function chart({ sequential, pipelined }) {
  return `<svg xmlns="http://www.w3.org/2000/svg" width="760" height="166" font-family="sans-serif" font-size="13">
<rect width="760" height="166" fill="white"/>
${panel(16, "Calls a second over HTTP, 64 in flight", pipelined, "calls_per_s")}
${panel(396, "Median of one call over HTTP, µs", sequential, "p50_us")}
</svg>
`;
}
