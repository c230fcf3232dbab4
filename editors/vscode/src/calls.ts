// The generated protocol types, in the forms that this client uses.

import type { Commands, RunEvent } from "./protocol";

export type Command = keyof Commands;
export type Argument<C extends Command> = Commands[C][0] & { folder?: string };
export type Result<C extends Command> = Commands[C][1];
export type FolderEvent = RunEvent & { folder: string };
