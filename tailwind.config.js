// The colours are variables, which static/styles/base.css sets for light and dark.
const colours = ["page", "well", "ink", "muted", "accent", "rule", "good", "bad"];

module.exports = {
  content: ["./views/*.templ"],
  theme: {
    extend: {
      colors: Object.fromEntries(colours.map((name) => [name, `var(--${name})`])),
      fontFamily: {
        sans: ["-apple-system", "BlinkMacSystemFont", "Segoe UI", "Adwaita Sans", "Inter", "Roboto", "Noto Sans", "Arial", "sans-serif"],
        mono: ["ui-monospace", "Menlo", "Consolas", "DejaVu Sans Mono", "monospace"],
      },
      maxWidth: { text: "45rem" },
    },
  },
};
