// The colours are variables, which static/styles/base.css sets for light and dark.
const colours = ["page", "well", "ink", "muted", "accent", "rule", "good", "bad"];

module.exports = {
  content: ["./views/*.templ"],
  theme: {
    extend: {
      colors: Object.fromEntries(colours.map((name) => [name, `var(--${name})`])),
      maxWidth: { text: "45rem" },
    },
  },
};
