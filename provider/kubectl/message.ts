export interface Request {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  /** With its query. */
  path: string;
  body?: string;
  contentType?: string;
  accept?: string;
  /** The headers that tell the server's audit log which program has asked. */
  origin?: Record<string, string>;
}

export interface Response {
  status: number;
  body: Buffer | string;
  contentType?: string;
  location?: string;
  warnings?: string[];
  retryAfterMs?: number;
}
