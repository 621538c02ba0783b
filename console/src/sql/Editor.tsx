import { acceptCompletion, autocompletion, closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { Compartment } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef } from "react";
import type { Catalog } from "../api/reads";
import { sqlLanguage } from "./completion";

const colors = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--mantine-color-violet-text)", fontWeight: "600" },
  { tag: tags.string, color: "var(--mantine-color-teal-light-color)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--mantine-color-orange-light-color)" },
  { tag: tags.comment, color: "var(--mantine-color-dimmed)" },
]);

const looks = EditorView.theme({
  "&": { fontSize: "13px", maxHeight: "45vh" },
  "&.cm-focused": { outline: "1px solid var(--mantine-primary-color-filled)" },
  ".cm-scroller": { fontFamily: "var(--mantine-font-family-monospace)", lineHeight: "1.6" },
  ".cm-content": { minHeight: "150px", padding: "10px 0", caretColor: "var(--mantine-color-text)" },
  ".cm-gutters": { background: "none", border: "none", color: "var(--mantine-color-dimmed)", paddingLeft: "8px" },
  ".cm-tooltip": { background: "var(--mantine-color-body)", border: "1px solid var(--line)" },
});

const language = new Compartment();

interface Props {
  text: string;
  catalog: Catalog | undefined;
  onChange: (text: string) => void;
  onRun: () => void;
}

export function Editor({ text, catalog, onChange, onRun }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent(onChange);
  const run = useEffectEvent(onRun);

  useEffect(() => {
    const runs = () => {
      run();
      return true;
    };
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      extensions: [
        // Tab only accepts a completion. Otherwise it moves the focus on, so the keyboard is never trapped.
        keymap.of([
          { key: "Mod-Enter", run: runs },
          { key: "Tab", run: acceptCompletion },
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        [lineNumbers(), history(), closeBrackets(), bracketMatching(), autocompletion({ icons: false })],
        [language.of([]), syntaxHighlighting(colors), looks, placeholder("SELECT … FROM …"), EditorView.lineWrapping],
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) changed(update.state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);

  useEffect(() => {
    const doc = view.current?.state.doc;
    if (!doc || doc.toString() === text) return;
    view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
  }, [text]);

  useEffect(() => {
    view.current?.dispatch({ effects: language.reconfigure(sqlLanguage(catalog?.tables ?? [])) });
  }, [catalog]);

  return <div ref={parent} />;
}
