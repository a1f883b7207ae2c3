/** The text box, which highlights Python and marks the place of a mistake. */

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { Kind, Mistake } from "./messages.ts";

const LABELS = { rolls: "Rolls, one on each line", anydice: "AnyDice program", python: "Python" };

const mark = StateEffect.define<DecorationSet>();
const marks = StateField.define({
  create: () => Decoration.none,
  update: (old, { effects, docChanged }) =>
    effects.find((effect) => effect.is(mark))?.value ?? (docChanged ? Decoration.none : old),
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  private readonly view: EditorView;

  constructor(
    parent: HTMLElement,
    private readonly edited: (text: string) => void,
    private readonly run: () => void,
  ) {
    this.view = new EditorView({ parent });
  }

  load(kind: Kind, text: string): void {
    const run = () => {
      this.run();
      return true;
    };
    const extensions = [
      keymap.of([{ key: "Mod-Enter", run }, ...defaultKeymap, ...historyKeymap]),
      history(),
      lineNumbers(),
      marks,
      kind === "python" ? [pythonLanguage, indentUnit.of("    ")] : [],
      syntaxHighlighting(classHighlighter),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": LABELS[kind], tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) this.edited(state.doc.toString());
      }),
    ];
    this.view.setState(EditorState.create({ doc: text, extensions }));
  }

  /** Tints the mistake's line, and underlines from its column to the end of that word. */
  show(mistake: Mistake | undefined): void {
    const { doc } = this.view.state;
    const ranges = [];
    if (mistake?.line && mistake.line <= doc.lines) {
      const line = doc.line(mistake.line);
      ranges.push(Decoration.line({ class: "wrong-line" }).range(line.from));
      if (mistake.column !== undefined && line.length) {
        // Python counts characters, and JavaScript counts some of those twice.
        const before = [...line.text].slice(0, mistake.column).join("").length;
        const start = Math.min(before, line.length - 1);
        const end = start + (/^(\w+|.)/u.exec(line.text.slice(start))?.[0].length ?? 1);
        ranges.push(
          Decoration.mark({ class: "wrong-place" }).range(line.from + start, line.from + end),
        );
      }
    }
    this.view.dispatch({ effects: mark.of(Decoration.set(ranges, true)) });
  }
}
