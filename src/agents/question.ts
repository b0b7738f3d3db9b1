export const USE_JUDGEMENT = "Use your own judgement, and say in your result what you assumed.";

/** What an agent asks the person. They may choose one of the options, or answer in their own words. */
export interface Question {
  question: string;
  options?: string[];
}

/** A question that an agent asks in its own way, and not with our tool. */
export interface OwnQuestion extends Question {
  /** Whether words in place of an answer reach its model. If not, its next turn tells it that no answer came. */
  takesWords: boolean;
}

export interface Answer {
  /** It is `cancelled` when its turn ends first. */
  outcome: "answered" | "denied" | "expired" | "cancelled";
  /** The person's words, or else what the model is to be told. */
  text: string;
}

export const NO_ANSWER: Answer = { outcome: "expired", text: `Nobody was there to answer. ${USE_JUDGEMENT}` };

/** Never rejects. */
export type AskUser = (question: OwnQuestion) => Promise<Answer>;

export interface Choice {
  label: string;
  description?: string | undefined;
}

/** An option is only a label, so what an agent says of each goes into the question. */
export function questionWith(text: string, choices: Choice[], takesSeveral: boolean): Question {
  const described = choices.flatMap(({ label, description }) => (description ? `- ${label}: ${description}` : []));
  const several = takesSeveral ? ["You may choose several, with commas between them."] : [];
  return { question: [text, ...described, ...several].join("\n"), options: choices.map(({ label }) => label) };
}
