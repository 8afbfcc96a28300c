export interface ApplyMode {
  serverSide: boolean;
  forceConflicts: boolean;
  fieldManager: string | null;
  /** With "Warn", the server drops a field that it does not know, and warns of it. Default: "Strict", which refuses it. */
  fieldValidation?: "Strict" | "Warn";
}

export const CLIENT_SIDE_MANAGER = "kubectl-client-side-apply";
const SERVER_SIDE_MANAGER = "kubectl";

/** The field manager that kubectl records for a mode. */
export function managerOf({ serverSide, fieldManager }: ApplyMode): string {
  return fieldManager || (serverSide ? SERVER_SIDE_MANAGER : CLIENT_SIDE_MANAGER);
}
