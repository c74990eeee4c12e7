"""Acts on records: workspace, box, agent, gate, response."""
