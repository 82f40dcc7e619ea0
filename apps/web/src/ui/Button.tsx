import type { LucideIcon } from "lucide-react";
import type { ComponentProps, JSX } from "react";

interface ButtonProps extends ComponentProps<"button"> {
  icon?: LucideIcon;
  tone?: "primary" | "danger" | "quiet";
}

export function Button({
  icon: Icon,
  tone,
  children,
  className = "",
  ...rest
}: ButtonProps): JSX.Element {
  return (
    <button type="button" className={`button ${tone ?? ""} ${className}`} {...rest}>
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({
  label,
  ...rest
}: ButtonProps & { icon: LucideIcon; label: string }): JSX.Element {
  return <Button tone="quiet" className="icon-only" aria-label={label} title={label} {...rest} />;
}
