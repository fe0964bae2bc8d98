"""Decision trees and forests as flat arrays."""
