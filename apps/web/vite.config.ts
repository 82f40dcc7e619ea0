import { defineConfig } from "vite";

export default defineConfig({
  build: {
    emptyOutDir: true,
    target: "es2023",
    // Otherwise `light-dark()` is rewritten for older browsers.
    cssTarget: ["chrome123", "firefox128", "safari17.5"],
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    license: { fileName: "licenses.txt" },
  },
});
