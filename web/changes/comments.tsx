import type { JSX, TargetedKeyboardEvent } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { followUpDraft } from "../child/composer.js";
import { call } from "../daemon/calls.js";
import { DiffView } from "../diff/diff-view.js";
import type { ChangedFile, Line } from "../diff/files.js";
import { type Commenting, lineLabel } from "../diff/lines.js";
import { useAction } from "../parts/action.js";
import { changeDraft, useDraft } from "../parts/draft.js";
import { submitOnControlEnter } from "../parts/keys.js";

const LONGEST_QUOTE = 300;

/** A child's diff, in which a comment on a line becomes a follow-up. */
export function CommentedDiff({ child, patch }: { child: string; patch: string }): JSX.Element {
  const [open, setOpen] = useDraft(`commenting ${child}`);
  function commenting({ path, hunks }: ChangedFile): Commenting {
    const placeOf = (line: Line): string => `${path}, ${lineLabel(line)}`;
    const chosen = open.startsWith(path) ? hunks.flat().find((line) => placeOf(line) === open) : undefined;
    return {
      chosen,
      form: chosen && <Comment child={child} place={open} line={chosen} onClose={() => setOpen("")} />,
      onChoose: (line) => setOpen(placeOf(line)),
    };
  }
  return useMemo(() => <DiffView patch={patch} commenting={commenting} />, [patch, open]);
}

interface Props {
  child: string;
  place: string;
  line: Line;
  onClose(): void;
}

function Comment({ child, place, line, onClose }: Props): JSX.Element {
  const [text, setText] = useDraft(`comment ${child} ${place}`);
  const { busy, errorMessage, run } = useAction();
  const field = useRef<HTMLTextAreaElement>(null);
  const gutter = (): HTMLElement | null | undefined =>
    field.current?.form?.previousElementSibling?.querySelector("button");
  // One that is only restored leaves the focus where it is.
  useLayoutEffect(() => {
    if (document.activeElement !== gutter()) return;
    field.current?.focus();
    field.current?.form?.scrollIntoView({ block: "nearest" });
  }, []);
  const idle = busy || text.trim() === "";
  const prompt = `In ${place}:\n\n> ${line.text.trim().slice(0, LONGEST_QUOTE)}\n\n${text.trim()}`;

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
      <textarea
        ref={field}
        rows={2}
        aria-label="Comment"
        placeholder={`What should change in ${lineLabel(line)}?`}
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
      {errorMessage}
    </form>
  );
}
