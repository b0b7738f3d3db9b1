import type { JSX, TargetedKeyboardEvent } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { spelledOut } from "../../src/format.js";
import type { Standing } from "../../src/supervisor/overview/index.js";
import { followUpDraft } from "../child/composer.js";
import { FollowUpNote } from "../child/follow-up-note.js";
import { call } from "../daemon/calls.js";
import { DiffView } from "../diff/diff-view.js";
import { type ChangedFile, filesOf, type Line } from "../diff/files.js";
import { type Commenting, lineLabel } from "../diff/lines.js";
import { useAction } from "../parts/action.js";
import { changeDraft, useDraft } from "../parts/draft.js";
import { submitOnControlEnter } from "../parts/keys.js";
import { type Anchor, anchorOf, lineAt } from "./anchor.js";

const LONGEST_QUOTE = 300;

/** A child's diff, in which a comment on a line becomes a follow-up. */
export function CommentedDiff({ standing, patch }: { standing: Standing; patch: string }): JSX.Element {
  const child = standing.child.id;
  const [open, setOpen] = useDraft(`commenting ${child}`);
  return useMemo(() => {
    const anchor: Anchor | undefined = open.startsWith("{") ? JSON.parse(open) : undefined;
    const form = (line?: Line): JSX.Element | undefined =>
      anchor && <Comment standing={standing} anchor={anchor} line={line} onClose={() => setOpen("")} />;
    function commenting(file: ChangedFile): Commenting {
      const chosen = anchor && lineAt(file, anchor);
      return {
        chosen,
        form: chosen && form(chosen),
        onChoose: (line) => setOpen(JSON.stringify(anchorOf(file, line))),
      };
    }
    const isGone = anchor && !filesOf(patch)?.some((file) => lineAt(file, anchor));
    return (
      <>
        {isGone && form()}
        {patch && <DiffView patch={patch} commenting={commenting} />}
      </>
    );
  }, [patch, open, standing.outcome]);
}

interface Props {
  standing: Standing;
  anchor: Anchor;
  /** There is none once it has left the diff. */
  line?: Line;
  onClose(): void;
}

/** Where the caret was in a comment that a new diff has moved. */
let caret: [start: number, end: number] | undefined;

function Comment({ standing, anchor, line, onClose }: Props): JSX.Element {
  const child = standing.child.id;
  const [text, setText] = useDraft(`comment ${child} ${anchor.path} ${anchor.number} ${anchor.text}`);
  const place = line ? lineLabel(line) : "a line that has since changed";
  const { busy, errorMessage, run } = useAction();
  const field = useRef<HTMLTextAreaElement>(null);
  const gutter = (): HTMLElement | null | undefined =>
    field.current?.form?.previousElementSibling?.querySelector("button");
  // One that is only restored leaves the focus where it is.
  useLayoutEffect(() => {
    const element = field.current as HTMLTextAreaElement;
    if (caret || document.activeElement === gutter()) {
      element.focus();
      if (caret) element.setSelectionRange(...caret);
      element.form?.scrollIntoView({ block: "nearest" });
    }
    caret = undefined;
    return () => {
      if (document.activeElement !== element) return;
      caret = [element.selectionStart, element.selectionEnd];
      setTimeout(() => {
        caret = undefined;
      });
    };
  }, []);
  const idle = busy || text.trim() === "";
  const prompt = `In ${anchor.path}, ${place}:\n\n> ${anchor.text.trim().slice(0, LONGEST_QUOTE)}\n\n${text.trim()}`;

  function close(): void {
    gutter()?.focus();
    onClose();
  }
  function send(event: Event): void {
    event.preventDefault();
    if (idle) return;
    run(async () => {
      await call("send", { id: child, prompt });
      setText("");
      close();
    });
  }
  function collect(): void {
    changeDraft(followUpDraft(child), (typed) => `${typed.trimEnd()}\n\n${prompt}`.trimStart());
    setText("");
    close();
  }
  function onKeyDown(event: TargetedKeyboardEvent<HTMLTextAreaElement>): void {
    if (event.key === "Escape") close();
    else submitOnControlEnter(event);
  }

  return (
    <form class="comment" onSubmit={send}>
      {!line && (
        <p class="facts">
          This line of {spelledOut(anchor.path)} is no longer in the diff: <code>{anchor.text}</code>
        </p>
      )}
      <textarea
        ref={field}
        rows={2}
        aria-label="Comment"
        placeholder={`What should change in ${place}?`}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="buttons">
        <button type="submit" class="primary" title="Ctrl-Enter" disabled={idle}>
          Send comment
        </button>
        <button type="button" title="To send several at once" disabled={idle} onClick={collect}>
          Add to the follow-up
        </button>
        <button type="button" class="link" title="Escape" onClick={close}>
          Close
        </button>
      </div>
      <FollowUpNote standing={standing} />
      {errorMessage}
    </form>
  );
}
