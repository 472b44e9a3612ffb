// What the page knows of a reply beyond its description.

/** The page always searches with `explain`. */
type ExplainedHit = Api.Hit & { explain: Api.Explanation };

type SearchReply = Omit<Api.SearchReply, "results"> & { results: ExplainedHit[] };

/** An answer, or a stored turn, which keeps less and whose lists are described without their items. */
type Answer = Partial<Omit<Api.Answer, "answer">> &
  Required<Pick<Api.Turn, "answer">> &
  Pick<Api.Answer, "refused" | "citations" | "sources"> & { vote?: Api.Vote | null };

/** Enough of a document to show it and to name it in a request. */
type Named = Pick<Api.Document, "id" | "title">;

/** The description gives `request` and `result` no fields. */
type Job = Omit<Api.Job, "request" | "result"> & {
  request: Record<string, any>;
  result?: Record<string, any> | null;
};

/** A source of any type, whose fields are read by their names. */
type FollowedSource = Pick<Api.BaseSource, "name" | "documents" | "type"> & Record<string, any>;

/** The description allows any name. */
type Evaluation = Omit<Api.Evaluation, "ways"> & {
  ways: (Api.Way & { name: "keyword" | "vector" | "fused" | "default" })[];
};
